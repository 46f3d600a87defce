<!-- The panel is fixed to the hand by Slide.build, since MJCF cannot add to an included body. -->
<mujoco model="Sawyer slide">
  <include file="arm.xml"/>
  <worldbody>
    <body name="puck" pos=".709 .245 .4">
      <joint name="puck" class="puck"/>
      <site name="puck" size=".002"/>
      <geom name="puck" class="puck" friction=".3 .01 .0001"/>
    </body>
  </worldbody>
</mujoco>
