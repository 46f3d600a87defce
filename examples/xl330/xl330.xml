<!-- A first guess at a Dynamixel XL330 that swings a point mass. Zero hangs straight down.
     The servo is a DC motor under proportional control of its duty cycle:
       torque = stall torque × clip(gain × error, ±1) − back EMF
     Only the first term saturates and both stop with the torque off, so each is an actuator.
     The gears' friction grows with their load, which a joint's does not. A vertical tendon has
     the same lever as the weight, so its friction does. -->
<mujoco model="XL330 pendulum">
  <option timestep="0.002" integrator="implicitfast">
    <flag contact="disable"/>
  </option>
  <worldbody>
    <site name="above" pos="0 0 10"/>
    <!-- Drawn level: MuJoCo scales a tendon's friction constraint by its lever in this pose. -->
    <body name="arm" euler="0 90 0">
      <joint name="axle" axis="0 1 0" ref="90" armature="0.001" damping="0.005" frictionloss="0.01"/>
      <inertial pos="0 0 -0.1" mass="0.49" diaginertia="1e-6 1e-6 1e-6"/>
      <geom type="capsule" size="0.005" fromto="0 0 0 0 0 -0.1"/>
      <site name="weight" pos="0 0 -0.1"/>
    </body>
  </worldbody>
  <tendon>
    <spatial name="load" frictionloss="0.5" rgba="0 0 0 0">
      <site site="above"/>
      <site site="weight"/>
    </spatial>
  </tendon>
  <actuator>
    <!-- A stall torque of 0.6 N·m at 7.4 V; kp is that of a gain register of 400. -->
    <position name="servo" joint="axle" kp="0.690567" forcerange="-0.6 0.6" ctrlrange="-3.14 3.14"/>
    <velocity name="back_emf" joint="axle" kv="0.01" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
