{
  global:
    acl*;
    oarlockSim*;
  local:
    *;
};
