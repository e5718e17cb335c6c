# How a run uses SLURM. Every key is optional; docs/cluster.md describes them all.
#
#   bets submit run/ --config slurm.yaml
#   bets run expression.tsv --out run/ --config slurm.yaml --executor slurm
#
# `bets estimate run/` suggests jobs, time and memory.
slurm:
  # partition: short
  # account: my-lab
  # qos: normal
  time: "1:00:00"   # of each job; a job that runs out of it loses only its unfinished tasks
  cores: 4
  memory: 4G
  jobs: 16          # the most that share one stage
  # throttle: 8     # the most of an array that run at once

  # Shell lines that start every job, and the Python that it then runs.
  # setup:
  #   - module load python/3.12
  #   - source ~/venvs/bets/bin/activate
  # python: python

  # sbatch options to add, and options of ours to leave out.
  # directives:
  #   - --constraint=avx2
  #   - --mail-type=FAIL
  # drop: [--mem]

  # Your edited copy of slurm_templates/, relative to this file.
  # templates: my_templates

  # Only for --executor slurm: the network between this machine and the nodes.
  # interface: ib0
  # scheduler_interface: eth1
