workers: 1
draws: 2
wider_draws: 1
peer_draws: 1
wider_peer_draws: 1
power_draws: 1
slow_draws: 1
sizes: [100, 200]
alphas: [0.01, 0.2]
peers: false
# Ikeda's orbit differs from CPU to CPU, and the others are slow.
leave_out: [Ikeda, 100 red, eight inputs, red inputs]
