<mujoco model="Sawyer reach">
  <include file="arm.xml"/>
  <worldbody>
    <geom name="table" class="table"/>
    <body name="goal" mocap="true">
      <site name="goal" class="goal" size=".01"/>
    </body>
  </worldbody>
</mujoco>
