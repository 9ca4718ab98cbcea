#!/bin/sh
# Run in new user, network and mount namespaces, which are the first host. It makes a second, joins
# the two by a link named "near", and runs its arguments. ssh is replaced by entering a host.
set -eu
folder=$1
shift
mount -t sysfs sysfs /sys # MPI looks for links in there.
mount -t tmpfs tmpfs /run
ip netns add far
ip link add near type veth peer name far netns far
ip address add 10.19.0.1/24 dev near
ip -n far address add 10.19.0.2/24 dev far
for link in lo near; do ip link set "$link" up; done
for link in lo far; do ip -n far link set "$link" up; done
# The kernel takes up to a second to see the link as running, and MPI passes over one that is not.
until ip link show near | grep -q "state UP" && ip -n far link show far | grep -q "state UP"; do
    sleep 0.05
done

cat >"$folder/enter" <<'END'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
# As under ssh, the command is no descendant that the launcher's end would take with it.
if [ "$host" = 10.19.0.2 ]; then exec setsid -fw ip netns exec far sh -c "$*"; fi
exec sh -c "$*"
END
chmod +x "$folder/enter"
export HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC="$folder/enter" HYDRA_IFACE=near UCX_TLS=tcp,self
exec "$@"
