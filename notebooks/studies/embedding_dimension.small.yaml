workers: 1
n: 3000
draws: 1
peers: false
