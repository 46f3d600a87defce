<!-- A first guess at the double pendulum of DFKI's Underactuated Lab, for calibrate.toml to fit.
     Its names are those of double_pendulum.xml, so the fit carries over to the swing-up task. -->
<mujoco model="DFKI double pendulum">
  <option timestep="0.002" integrator="implicitfast">
    <flag contact="disable"/>
  </option>
  <default>
    <joint axis="0 1 0" damping="0.01" armature="0.002" frictionloss="0.03"/>
    <geom type="capsule" size="0.02" rgba=".2 .45 .8 1"/>
    <motor ctrlrange="-10 10"/>
  </default>
  <worldbody>
    <body name="upper">
      <joint name="shoulder"/>
      <inertial pos="0 0 -0.24" mass="0.6" diaginertia="0.005 0.005 0.001"/>
      <geom fromto="0 0 0 0 0 -0.3"/>
      <body name="lower" pos="0 0 -0.3">
        <joint name="elbow"/>
        <inertial pos="0 0 -0.16" mass="0.6" diaginertia="0.002 0.002 0.001"/>
        <geom fromto="0 0 0 0 0 -0.2"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="shoulder" joint="shoulder"/>
    <motor name="elbow" joint="elbow"/>
  </actuator>
</mujoco>
