<!-- Two driven joints. Zero hangs straight down, and the elbow's angle is relative.
     Holding the arm level takes 4.5 N·m at the shoulder, three times what its motor gives. -->
<mujoco model="double pendulum">
  <option timestep="0.005" integrator="implicitfast">
    <flag contact="disable"/>
  </option>
  <visual>
    <global azimuth="90" elevation="-10"/>
  </visual>
  <statistic center="0 0 0" extent="1"/>
  <default>
    <joint axis="0 1 0" damping="0.01" armature="0.002" frictionloss="0.03"/>
    <geom type="capsule" size="0.02" rgba=".2 .45 .8 1"/>
    <motor ctrlrange="-1.5 1.5"/>
  </default>
  <worldbody>
    <body name="upper">
      <joint name="shoulder"/>
      <inertial pos="0 0 -0.275" mass="0.6" diaginertia="0.005 0.005 0.001"/>
      <geom fromto="0 0 0 0 0 -0.3"/>
      <body name="lower" pos="0 0 -0.3">
        <joint name="elbow"/>
        <inertial pos="0 0 -0.185" mass="0.6" diaginertia="0.002 0.002 0.001"/>
        <geom fromto="0 0 0 0 0 -0.2" rgba=".9 .5 .15 1"/>
        <site name="tip" pos="0 0 -0.2"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="shoulder" joint="shoulder"/>
    <motor name="elbow" joint="elbow"/>
  </actuator>
</mujoco>
