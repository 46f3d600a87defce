<mujoco><compiler angle="radian"/><option timestep="0.005"/>
      <worldbody><body name="arm">
        <joint name="hinge" axis="0 1 0" />
        <inertial pos="0 0 -0.2" mass="1" diaginertia="0.01 0.01 0.001"/>
      </body></worldbody>
      <actuator><motor name="motor" joint="hinge" ctrlrange="-2 2" /></actuator></mujoco>