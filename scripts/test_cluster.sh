#!/bin/bash
# Run a command beside a real three-node SLURM cluster that exists only for that command:
#
#     scripts/test_cluster.sh pytest -m cluster
#     scripts/test_cluster.sh bash
#
# Needs root and Debian's slurm-wlm, munge and iproute2. The cluster has its own network, process and
# mount namespaces, so it is reachable from nowhere else and its daemons end with the command.
set -euo pipefail

if [ $# -eq 0 ]; then
    echo "usage: $0 COMMAND [ARGUMENT...]" >&2
    exit 2
fi

if [ -z "${BETS_TEST_CLUSTER:-}" ]; then
    BETS_TEST_CLUSTER=$(mktemp -d /tmp/slurm.XXXXXX)  # short, as it holds a socket
    export BETS_TEST_CLUSTER
    trap 'rm -rf "$BETS_TEST_CLUSTER"' EXIT
    unshare --net --pid --fork --mount-proc --kill-child "$0" "$@"
    exit
fi

state=$BETS_TEST_CLUSTER
host=$(hostname -s)
export PATH=$PATH:/usr/sbin:/sbin SLURM_CONF=$state/slurm.conf
chmod 755 "$state"

ip link set lo up
ip addr add 127.0.0.2/8 dev lo  # with a single address, SLURM resolves none

mungekey --create --keyfile "$state/munge.key"
munged --key-file "$state/munge.key" --socket "$state/munge.socket" --pid-file "$state/munge.pid" \
    --log-file "$state/munge.log" --seed-file "$state/munge.seed"

touch "$state/plugstack.conf"
cat > "$SLURM_CONF" <<CONF
ClusterName=bets
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=6817
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=$state/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny

StateSaveLocation=$state/controller
SlurmctldPidFile=$state/controller.pid
SlurmctldLogFile=$state/controller.log
SlurmdSpoolDir=$state/%n
SlurmdPidFile=$state/%n.pid
SlurmdLogFile=$state/%n.log
PlugStackConfig=$state/plugstack.conf

ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
AccountingStorageType=accounting_storage/none
MpiDefault=none
MailProg=/bin/true

SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=500
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
MaxArraySize=6

NodeName=n[1-3] NodeHostname=$host NodeAddr=127.0.0.1 Port=[6821-6823] CPUs=4 RealMemory=8000
PartitionName=debug Nodes=n[1-3] Default=YES MaxTime=60 State=UP
CONF

slurmctld -c
for node in n1 n2 n3; do
    slurmd -N $node
done

for _ in $(seq 150); do
    if [ "$(sinfo --noheader --states=idle --responding --format=%D)" = 3 ]; then
        "$@"  # not exec: this shell is process 1, and has to reap the jobs' orphans
        exit
    fi
    sleep 0.2
done
echo "The test cluster did not start:" >&2
tail "$state"/*.log >&2
exit 1
