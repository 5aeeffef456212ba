# Honest mining at a fixed difficulty. 17 is the mean degree of SimBlock's default network.
duration: 4320 blocks
network:
  topology: {kind: regular, degree: 17}
mining:
  difficulty: {kind: fixed}
