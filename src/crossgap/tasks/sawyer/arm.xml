<!-- Link frames and inertias are Rethink Robotics' published Sawyer data (Apache-2.0).
     Joint damping, armature and friction are the baseline of Valassakis, Ding and Johns.
     The world frame is the robot's base frame. -->
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="Euler" cone="elliptic" impratio="20"/>
  <visual>
    <global azimuth="150" elevation="-25"/>
    <headlight ambient=".4 .4 .4"/>
  </visual>
  <statistic center=".4 .1 .2" extent="1.2"/>

  <default>
    <default class="shell">
      <geom type="capsule" contype="0" conaffinity="0" mass="0" rgba=".72 .12 .12 1"/>
    </default>
    <default class="gripper">
      <geom type="box" contype="1" conaffinity="0" mass="0" friction="0 0 0" rgba=".25 .25 .28 1"/>
    </default>
    <default class="table">
      <geom type="box" size=".4 .8 .02" pos=".56 0 -.214" contype="0" conaffinity="3"
            friction=".0001 .005 .0001" rgba=".82 .76 .64 1"/>
    </default>
    <default class="puck">
      <joint type="free" damping=".005"/>
      <geom type="box" size=".02775 .02775 .015" density="400" condim="4" contype="2"
            conaffinity="1" rgba=".1 .35 .8 1"/>
    </default>
    <default class="goal">
      <site rgba=".1 .7 .25 .5"/>
    </default>
  </default>

  <worldbody>
    <geom name="pedestal" class="shell" type="cylinder" size=".09 .14" pos="0 0 -.06" rgba=".3 .3 .3 1"/>
    <body name="link0" pos="0 0 .08">
      <joint name="j0" range="-3.0503 3.0503" damping=".819521" frictionloss=".004144"/>
      <inertial mass="5.3213" pos=".024366 .010969 .14363" quat=".894823 .009 -.170275 .412573"
                diaginertia=".0651588 .0510944 .0186218"/>
      <geom class="shell" size=".07" fromto="0 0 .03 0 0 .24"/>
      <body name="head" pos="0 0 .2965">
        <inertial mass="1.5795" pos=".0053 0 .1021" diaginertia=".01183 .00827 .00497"/>
        <geom class="shell" type="box" size=".015 .11 .07" pos="0 0 .12" rgba=".2 .2 .2 1"/>
      </body>
      <body name="link1" pos=".081 .05 .237" quat="1 -1 1 1">
        <joint name="j1" range="-3.8095 2.2736" damping="1.254254" frictionloss=".093094"/>
        <inertial mass="4.505" pos="-.0030849 -.026811 .092521" quat=".424888 .891987 .132364 -.07943"
                  diaginertia=".0224339 .0221624 .0097097"/>
        <geom class="shell" size=".062" fromto="0 0 0 0 0 .1425"/>
        <body name="link2" pos="0 -.14 .1425" quat="1 1 0 0">
          <joint name="j2" range="-3.0426 3.0426" damping="1.042223" armature=".027002" frictionloss=".026866"/>
          <inertial mass="1.745" pos="-.0001604 -.014967 .13582" quat=".707831 -.052476 .051601 .702537"
                    diaginertia=".0257928 .025506 .0029252"/>
          <geom class="shell" size=".052" fromto="0 0 -.14 0 0 .26"/>
          <body name="link3" pos="0 -.042 .26" quat="1 -1 0 0">
            <joint name="j3" range="-3.0439 3.0439" armature=".053558"/>
            <inertial mass="2.5097" pos="-.0048135 -.0281 -.084154" quat=".902999 .385391 -.08809 .168247"
                      diaginertia=".0102404 .0096997 .0036962"/>
            <geom class="shell" size=".048" fromto="0 0 .03 0 0 -.1265"/>
            <body name="link4" pos="0 -.125 -.1265" quat="1 1 0 0">
              <joint name="j4" range="-2.9761 2.9761" damping="1.431461" armature=".331204"/>
              <inertial mass="1.1136" pos="-.0018844 .0069001 .1341" quat=".803612 .031257 -.029833 .593582"
                        diaginertia=".0136549 .0135493 .0012735"/>
              <geom class="shell" size=".042" fromto="0 0 -.125 0 0 .275"/>
              <body name="link5" pos="0 .031 .275" quat="1 -1 0 0">
                <joint name="j5" range="-2.9761 2.9761" damping=".126808" armature=".259623" frictionloss=".000425"/>
                <inertial mass="1.5625" pos=".0061133 -.023697 .076416" quat=".404076 .9135 .047313 .001583"
                          diaginertia=".0047413 .0042286 .0019067"/>
                <geom class="shell" size=".04" fromto="0 0 -.02 0 0 .1053"/>
                <body name="link6" pos="0 -.11 .1053" quat=".0616248 .06163 -.704416 .704416">
                  <joint name="j6" range="-4.7124 4.7124" damping=".15368" armature=".281965" frictionloss=".000862"/>
                  <inertial mass=".3292" pos="-.0000081 .0085838 -.0049566" quat=".479044 .515636 -.513069 .491322"
                            diaginertia=".0003603 .0003111 .000215"/>
                  <geom class="shell" size=".038" fromto="0 0 -.11 0 0 -.025"/>
                  <body name="hand" pos="0 0 .0245" quat="1 0 0 1">
                    <!-- The gripper's body, two fingers and two tips, shut and lumped into one. -->
                    <inertial mass=".36" pos="0 0 .0325" diaginertia=".04017625 .04017625 .04"/>
                    <site name="hand" size=".002"/>
                    <site name="tip" pos="0 0 .12" size=".002"/>
                    <geom name="palm" class="gripper" type="cylinder" size=".029 .05" pos="0 0 .025"/>
                    <geom name="left_finger" class="gripper" size=".005 .00675 .0375" pos="0 .0076 .085"/>
                    <geom name="right_finger" class="gripper" size=".005 .00675 .0375" pos="0 -.0076 .085"/>
                    <geom name="left_tip" class="gripper" size=".004 .004 .0185" pos="0 .0031 .105"/>
                    <geom name="right_tip" class="gripper" size=".004 .004 .0185" pos="0 -.0031 .105"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <sensor>
    <framelinvel name="hand_velocity" objtype="site" objname="hand"/>
  </sensor>
</mujoco>
