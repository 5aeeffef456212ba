# A sketch of a backbone across the United States. It is no operator's real network.
graph [
  node [ id 0 label "Boston" latitude 42.4 longitude -71.1 ]
  node [ id 1 label "New York" latitude 40.7 longitude -74.0 ]
  node [ id 2 label "Virginia" latitude 39.0 longitude -77.5 ]
  node [ id 3 label "Atlanta" latitude 33.7 longitude -84.4 ]
  node [ id 4 label "Miami" latitude 25.8 longitude -80.2 ]
  node [ id 5 label "Chicago" latitude 41.9 longitude -87.6 ]
  node [ id 6 label "Minneapolis" latitude 45.0 longitude -93.3 ]
  node [ id 7 label "Kansas City" latitude 39.1 longitude -94.6 ]
  node [ id 8 label "Dallas" latitude 32.8 longitude -96.8 ]
  node [ id 9 label "Houston" latitude 29.8 longitude -95.4 ]
  node [ id 10 label "Denver" latitude 39.7 longitude -105.0 ]
  node [ id 11 label "Phoenix" latitude 33.4 longitude -112.1 ]
  node [ id 12 label "Salt Lake City" latitude 40.8 longitude -111.9 ]
  node [ id 13 label "Los Angeles" latitude 34.1 longitude -118.2 ]
  node [ id 14 label "San Jose" latitude 37.3 longitude -121.9 ]
  node [ id 15 label "Seattle" latitude 47.6 longitude -122.3 ]
  edge [ source 1 target 0 ] # New York to Boston
  edge [ source 1 target 2 ] # New York to Virginia
  edge [ source 5 target 0 ] # Chicago to Boston
  edge [ source 5 target 1 ] # Chicago to New York
  edge [ source 5 target 2 ] # Chicago to Virginia
  edge [ source 5 target 3 ] # Chicago to Atlanta
  edge [ source 5 target 6 ] # Chicago to Minneapolis
  edge [ source 5 target 7 ] # Chicago to Kansas City
  edge [ source 3 target 2 ] # Atlanta to Virginia
  edge [ source 3 target 4 ] # Atlanta to Miami
  edge [ source 3 target 8 ] # Atlanta to Dallas
  edge [ source 9 target 4 ] # Houston to Miami
  edge [ source 9 target 8 ] # Houston to Dallas
  edge [ source 7 target 8 ] # Kansas City to Dallas
  edge [ source 7 target 10 ] # Kansas City to Denver
  edge [ source 11 target 8 ] # Phoenix to Dallas
  edge [ source 11 target 13 ] # Phoenix to Los Angeles
  edge [ source 12 target 10 ] # Salt Lake City to Denver
  edge [ source 12 target 13 ] # Salt Lake City to Los Angeles
  edge [ source 12 target 14 ] # Salt Lake City to San Jose
  edge [ source 12 target 15 ] # Salt Lake City to Seattle
  edge [ source 14 target 13 ] # San Jose to Los Angeles
  edge [ source 14 target 15 ] # San Jose to Seattle
  edge [ source 15 target 6 ] # Seattle to Minneapolis
]
