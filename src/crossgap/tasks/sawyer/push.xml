<mujoco model="Sawyer push">
  <include file="arm.xml"/>
  <worldbody>
    <geom name="table" class="table" solref=".01 1" solimp=".99 .99 .01"/>
    <body name="puck" pos=".56 0 -.179">
      <joint name="puck" class="puck"/>
      <site name="puck" size=".002"/>
      <geom name="puck" class="puck" friction=".4 .01 .0001" solref=".01 1" solimp=".99 .99 .01"/>
    </body>
    <body name="goal" mocap="true">
      <site name="goal" class="goal" type="cylinder" size=".03 .0005" pos="0 0 -.0145"/>
    </body>
  </worldbody>
</mujoco>
