workers: 1
draws: 2
hard_draws: 1
# Ikeda's orbit differs from CPU to CPU.
leave_out: [Ikeda]
