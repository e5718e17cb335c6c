# The A549 glucocorticoid analysis of Lu et al. (2021), with the authors' two shuffled copies.
# docs/reproduce.md says where the data are.
#   bets run DATA/reps.txt --permuted DATA/reps-rand.txt --second-permuted DATA/reps-urand.txt \
#       --config configs/a549-paper.yaml --out a549
preset: paper
penalty: enet
lag: 2
bootstraps: 1000
edge_fdr: 0.05
fdr: 0.2
seed: 0
