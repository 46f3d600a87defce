<!-- A free-standing planar monopod of 24 kg, facing +x. Its head's centre stands 1.58 m high.
     Only two pairs collide: the foot with the floor, and the ball with the head. -->
<mujoco model="monopod heading">
  <option timestep="0.001" integrator="implicitfast" tolerance="1e-6"/>
  <visual>
    <global azimuth="90" elevation="-5"/>
  </visual>
  <statistic center="1.2 0 1.2" extent="2.6"/>
  <default>
    <joint axis="0 1 0"/>
    <geom type="capsule" size="0.05" contype="0" conaffinity="0" rgba=".2 .45 .8 1"/>
    <position kp="400" kv="20" ctrlrange="-0.35 0.35" forcerange="-120 120"/>
  </default>
  <worldbody>
    <light pos="1 -2 4" dir="0 0.5 -1"/>
    <geom name="floor" type="plane" pos="1.2 0 0" size="2.2 0.6 0.1" rgba=".85 .85 .8 1"/>
    <body name="pelvis" pos="0 0 0.95">
      <joint name="root_x" type="slide" axis="1 0 0"/>
      <joint name="root_z" type="slide" axis="0 0 1"/>
      <joint name="root_pitch"/>
      <geom name="pelvis" fromto="0 0 0 0 0 0.1" size="0.09" mass="5"/>
      <body name="trunk" pos="0 0 0.1">
        <joint name="waist"/>
        <geom name="trunk" fromto="0 0 0.05 0 0 0.3" size="0.08" mass="7"/>
        <body name="head" pos="0 0 0.38">
          <joint name="neck"/>
          <geom name="head" type="sphere" pos="0 0 0.15" size="0.12" mass="3" rgba=".9 .5 .15 1"/>
          <site name="head" pos="0 0 0.15"/>
        </body>
      </body>
      <body name="thigh">
        <joint name="hip"/>
        <geom name="thigh" fromto="0 0 0 0 0 -0.45" size="0.06" mass="4"/>
        <body name="shank" pos="0 0 -0.45">
          <joint name="knee"/>
          <geom name="shank" fromto="0 0 0 0 0 -0.43" mass="3"/>
          <body name="foot" pos="0 0 -0.45">
            <joint name="ankle"/>
            <geom name="foot" fromto="-0.15 0 -0.02 0.2 0 -0.02" size="0.03" mass="2"/>
            <site name="foot" pos="0.025 0 -0.02"/>
          </body>
        </body>
      </body>
    </body>
    <body name="ball">
      <joint name="ball_x" type="slide" axis="1 0 0"/>
      <joint name="ball_z" type="slide" axis="0 0 1"/>
      <geom name="ball" type="sphere" size="0.11" mass="0.43" rgba=".85 .2 .2 1"/>
      <site name="ball"/>
    </body>
    <body name="goal" mocap="true">
      <site name="goal" size="0.2" rgba=".2 .7 .3 .35"/>
    </body>
  </worldbody>
  <contact>
    <pair name="ball" geom1="ball" geom2="head" condim="1" solref="-5000 -17" solimp="0.99 0.99 0.001"/>
    <pair name="foot" geom1="foot" geom2="floor" friction="1.5 1.5 0.005 0.0001 0.0001"/>
  </contact>
  <actuator>
    <position name="waist" joint="waist"/>
    <position name="neck" joint="neck"/>
    <position name="hip" joint="hip"/>
    <position name="knee" joint="knee"/>
    <position name="ankle" joint="ankle"/>
  </actuator>
</mujoco>
