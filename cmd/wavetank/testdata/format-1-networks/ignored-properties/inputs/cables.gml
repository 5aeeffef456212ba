graph [
  node [ id 0 label "Ash" latitude 10 longitude 20 ]
  node [ id 1 label "Birch" latitude 35 longitude -5 ]
  node [ id 2 label "Cedar" latitude -20 longitude 60 ]
  edge [ source 0 target 1 weight 3 bandwidth 100 ]
  edge [ source 1 target 2 weight 7 bandwidth 10 ]
]
