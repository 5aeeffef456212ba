graph [ node [ id 0 delay_ms 30 ] node [ id 1 ] edge [ source 0 target 1 latency_ms 20 ] ]
