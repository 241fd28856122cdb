stretches: 2
peers: false
