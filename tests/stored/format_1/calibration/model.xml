<mujoco model="MuJoCo Model">
  <compiler angle="radian"/>

  <option timestep="0.005"/>

  <worldbody>
    <body name="arm" simple="false">
      <inertial pos="0 0 -0.2" mass="1" diaginertia="0.01 0.01 0.001"/>
      <joint name="hinge" armature="0.02" damping="0.15" frictionloss="0.0499999" axis="0 1 0"/>
    </body>
  </worldbody>

  <actuator>
    <general name="motor" joint="hinge" nsample="6" interp="linear" delay="0.02" ctrlrange="-2 2"/>
  </actuator>
</mujoco>
