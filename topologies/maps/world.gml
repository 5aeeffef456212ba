# A sketch of the world: a city for each region, joined roughly as the main cables run.
# The shares are round numbers that put most nodes in Europe and North America. They are no census.
graph [
  node [ id 0 label "Virginia" latitude 39.0 longitude -77.5 share 14 ]
  node [ id 1 label "Toronto" latitude 43.7 longitude -79.4 share 4 ]
  node [ id 2 label "Chicago" latitude 41.9 longitude -87.6 share 5 ]
  node [ id 3 label "Dallas" latitude 32.8 longitude -96.8 share 4 ]
  node [ id 4 label "Seattle" latitude 47.6 longitude -122.3 share 3 ]
  node [ id 5 label "San Jose" latitude 37.3 longitude -121.9 share 5 ]
  node [ id 6 label "Miami" latitude 25.8 longitude -80.2 share 1 ]
  node [ id 7 label "Sao Paulo" latitude -23.6 longitude -46.6 share 2 ]
  node [ id 8 label "Santiago" latitude -33.4 longitude -70.7 share 1 ]
  node [ id 9 label "London" latitude 51.5 longitude -0.1 share 6 ]
  node [ id 10 label "Amsterdam" latitude 52.4 longitude 4.9 share 6 ]
  node [ id 11 label "Paris" latitude 48.9 longitude 2.4 share 6 ]
  node [ id 12 label "Frankfurt" latitude 50.1 longitude 8.7 share 16 ]
  node [ id 13 label "Stockholm" latitude 59.3 longitude 18.1 share 5 ]
  node [ id 14 label "Milan" latitude 45.5 longitude 9.2 share 3 ]
  node [ id 15 label "Madrid" latitude 40.4 longitude -3.7 share 2 ]
  node [ id 16 label "Moscow" latitude 55.8 longitude 37.6 share 2 ]
  node [ id 17 label "Cairo" latitude 30.0 longitude 31.2 share 0.5 ]
  node [ id 18 label "Lagos" latitude 6.5 longitude 3.4 share 0.5 ]
  node [ id 19 label "Cape Town" latitude -33.9 longitude 18.4 share 0.5 ]
  node [ id 20 label "Dubai" latitude 25.2 longitude 55.3 share 0.5 ]
  node [ id 21 label "Mumbai" latitude 19.1 longitude 72.9 share 1 ]
  node [ id 22 label "Singapore" latitude 1.4 longitude 103.8 share 3 ]
  node [ id 23 label "Hong Kong" latitude 22.3 longitude 114.2 share 3 ]
  node [ id 24 label "Seoul" latitude 37.6 longitude 127.0 share 1 ]
  node [ id 25 label "Tokyo" latitude 35.7 longitude 139.7 share 3 ]
  node [ id 26 label "Sydney" latitude -33.9 longitude 151.2 share 2 ]
  edge [ source 0 target 1 ] # Virginia to Toronto
  edge [ source 0 target 2 ] # Virginia to Chicago
  edge [ source 0 target 3 ] # Virginia to Dallas
  edge [ source 0 target 6 ] # Virginia to Miami
  edge [ source 0 target 9 ] # Virginia to London
  edge [ source 0 target 11 ] # Virginia to Paris
  edge [ source 0 target 15 ] # Virginia to Madrid
  edge [ source 0 target 7 ] # Virginia to Sao Paulo
  edge [ source 2 target 1 ] # Chicago to Toronto
  edge [ source 2 target 3 ] # Chicago to Dallas
  edge [ source 2 target 4 ] # Chicago to Seattle
  edge [ source 2 target 5 ] # Chicago to San Jose
  edge [ source 3 target 6 ] # Dallas to Miami
  edge [ source 3 target 5 ] # Dallas to San Jose
  edge [ source 5 target 4 ] # San Jose to Seattle
  edge [ source 5 target 25 ] # San Jose to Tokyo
  edge [ source 5 target 26 ] # San Jose to Sydney
  edge [ source 4 target 25 ] # Seattle to Tokyo
  edge [ source 6 target 7 ] # Miami to Sao Paulo
  edge [ source 6 target 8 ] # Miami to Santiago
  edge [ source 7 target 8 ] # Sao Paulo to Santiago
  edge [ source 9 target 1 ] # London to Toronto
  edge [ source 9 target 10 ] # London to Amsterdam
  edge [ source 9 target 11 ] # London to Paris
  edge [ source 12 target 10 ] # Frankfurt to Amsterdam
  edge [ source 12 target 11 ] # Frankfurt to Paris
  edge [ source 12 target 13 ] # Frankfurt to Stockholm
  edge [ source 12 target 14 ] # Frankfurt to Milan
  edge [ source 12 target 16 ] # Frankfurt to Moscow
  edge [ source 13 target 10 ] # Stockholm to Amsterdam
  edge [ source 13 target 16 ] # Stockholm to Moscow
  edge [ source 11 target 15 ] # Paris to Madrid
  edge [ source 11 target 14 ] # Paris to Milan
  edge [ source 18 target 15 ] # Lagos to Madrid
  edge [ source 18 target 19 ] # Lagos to Cape Town
  edge [ source 17 target 14 ] # Cairo to Milan
  edge [ source 17 target 20 ] # Cairo to Dubai
  edge [ source 17 target 21 ] # Cairo to Mumbai
  edge [ source 21 target 20 ] # Mumbai to Dubai
  edge [ source 21 target 22 ] # Mumbai to Singapore
  edge [ source 22 target 23 ] # Singapore to Hong Kong
  edge [ source 22 target 25 ] # Singapore to Tokyo
  edge [ source 22 target 26 ] # Singapore to Sydney
  edge [ source 23 target 24 ] # Hong Kong to Seoul
  edge [ source 23 target 25 ] # Hong Kong to Tokyo
  edge [ source 25 target 24 ] # Tokyo to Seoul
  edge [ source 25 target 26 ] # Tokyo to Sydney
]
