package cluster

import (
	"encoding/gob"
	"net"
	"net/netip"
	"time"
)

// baseHandshakeTimeout, plus the timeout that the user sets with --wait, limits the TLS handshake and the transfer of the
// joinRequest. It applies to both ends of a control link.
const baseHandshakeTimeout = 20 * time.Second

// controlKeepAlive detects a control link that is broken while memberlist's packets are still delivered. The kernel answers
// the probes, so a paused process does not fail them.
var controlKeepAlive = net.KeepAliveConfig{Enable: true, Idle: 8 * time.Second, Interval: 3 * time.Second, Count: 4}

// controlLink is one end of the connection between the coordinator and a worker.
type controlLink struct {
	net.Conn
	decoder *gob.Decoder
	encoder *gob.Encoder
}

func newControlLink(conn net.Conn) *controlLink {
	return &controlLink{Conn: conn, decoder: gob.NewDecoder(conn), encoder: gob.NewEncoder(conn)}
}

// extractIP returns the IP address of tcpAddress, which must be a *net.TCPAddr. It converts an IPv4-mapped address to IPv4.
func extractIP(tcpAddress net.Addr) netip.Addr {
	return tcpAddress.(*net.TCPAddr).AddrPort().Addr().Unmap()
}
