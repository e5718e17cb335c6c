# The DREAM4 analysis of Lu et al. (2021), for one network. docs/reproduce.md says where the data are.
#   bets run insilico_size100_1_timeseries.tsv --config configs/dream4-paper.yaml --out dream4-1
#   bets evaluate dream4-1 --gold insilico_size100_1_goldstandard.tsv
preset: paper
penalty: enet
lag: 2
bootstraps: 1000
edge_fdr: 0.05
fdr: 0.2
seed: 0
