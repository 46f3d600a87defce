<!-- Defaults for the links that robots.py adds. -->
<mujoco model="chain">
  <option timestep="0.005" integrator="implicitfast"/>
  <default>
    <geom type="capsule" size="0.015" contype="0" conaffinity="0"/>
    <joint damping="0.05" armature="0.005" actuatorfrcrange="-0.3 0.3"/>
  </default>
</mujoco>
