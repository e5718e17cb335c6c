# The README's demo. First make its data, from the top of the checkout:
#   bets simulate kinetic --out demo
input: ../demo/expression.tsv
out: ../demo/run
bootstraps: 200
