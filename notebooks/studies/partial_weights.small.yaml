workers: 1
draws: 2
held_out: 200
leave_out: [TAR1, AR1, AR9, TAR10, Friedman, product]
