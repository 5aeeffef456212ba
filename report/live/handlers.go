package live

import (
	"bytes"
	_ "embed" // for the script
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// streamPollInterval is the interval at which an event stream checks for a new page.
const streamPollInterval = refreshInterval / 4

//go:embed live.js
var clientScript []byte

// newHandler returns the handler for all endpoints. listenHost is the host part of the address that was passed to Listen.
func (s *Server) newHandler(listenHost string) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheusCollector{server: s})
	metricsOptions := promhttp.HandlerOpts{MaxRequestsInFlight: maxStreamCount, DisableCompression: true}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.servePage)
	mux.HandleFunc("GET /events", s.serveEvents)
	mux.HandleFunc("GET /live.js", serveScript)
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, metricsOptions))

	isLoopback := s.listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isLoopback && !isAllowedHost(r.Host, listenHost) {
			http.Error(w, "this run is served on loopback only: open "+s.URL(), http.StatusForbidden)
			return
		}

		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}

// isAllowedHost reports whether hostHeader names localhost, listenHost or an IP address. Rejecting other names prevents
// DNS rebinding, in which a web site resolves its own name to 127.0.0.1 so that its scripts can read the page.
func isAllowedHost(hostHeader, listenHost string) bool {
	hostname := strings.ToLower(hostHeader)
	if withoutPort, _, err := net.SplitHostPort(hostname); err == nil {
		hostname = withoutPort
	}

	isIPAddress := net.ParseIP(strings.Trim(hostname, "[]")) != nil
	return hostname == "localhost" || strings.EqualFold(hostname, listenHost) || isIPAddress
}

// renderedPage is one version of the page, in the encodings of both endpoints that serve it.
type renderedPage struct {
	html            []byte
	serverSentEvent []byte
	// isFinal is true for the page of a run that has ended.
	isFinal bool
}

// getRenderedPage returns the current page from the cache.
func (s *Server) getRenderedPage() (*renderedPage, error) {
	return s.pageCache.getOrBuild(s.renderCurrentPage)
}

func (s *Server) renderCurrentPage() (*renderedPage, error) {
	s.collectorMutex.Lock()
	page := s.finalPage
	isFinal := page != nil
	if !isFinal {
		page = s.collector.BuildLivePage(s.collectedProgress)
	}
	s.collectorMutex.Unlock()

	html, err := page.RenderHTML()
	if err != nil {
		return nil, err
	}

	// live.js listens for these event names.
	eventName := "page"
	if isFinal {
		eventName = "result"
	}
	return &renderedPage{html: html, serverSentEvent: encodeServerSentEvent(eventName, html), isFinal: isFinal}, nil
}

// encodeServerSentEvent returns an event whose data is html. Both CR and LF end a line of an event stream, so it
// replaces each CR with LF, which is equivalent in HTML.
func encodeServerSentEvent(eventName string, html []byte) []byte {
	data := bytes.ReplaceAll(html, []byte("\r"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\n"), []byte("\ndata: "))
	return slices.Concat([]byte("event: "+eventName+"\ndata: "), data, []byte("\n\n"))
}

func serveScript(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	_, _ = w.Write(clientScript) // fails only if the client has disconnected or timed out
}

func (s *Server) servePage(w http.ResponseWriter, _ *http.Request) {
	page, err := s.getRenderedPage()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}

	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(page.html) // fails only if the client has disconnected or timed out
}

// serveEvents sends each new page as an event, and ends the stream after the final page. It always sends the latest
// page, so a slow client skips versions and no queue builds up.
func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request) {
	select {
	case s.streamSemaphore <- struct{}{}:
		defer func() { <-s.streamSemaphore }()
	default:
		http.Error(w, "too many live pages are open for this run; close one", http.StatusServiceUnavailable)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	// The server's ReadTimeout would otherwise cancel the request's context.
	if err := http.NewResponseController(w).SetReadDeadline(time.Time{}); err != nil {
		return
	}

	lastSent := new(renderedPage)
	for !lastSent.isFinal {
		page, err := s.getRenderedPage()
		if err != nil {
			return
		}
		if !bytes.Equal(page.html, lastSent.html) {
			if err := writeEvent(w, page.serverSentEvent); err != nil {
				return
			}
		}
		lastSent = page

		select {
		case <-r.Context().Done():
			return
		case <-s.runEnded:
		case <-time.After(streamPollInterval):
		}
	}
}

// writeEvent writes and flushes event, within httpTimeout.
func writeEvent(w http.ResponseWriter, event []byte) error {
	controller := http.NewResponseController(w)
	_ = controller.SetWriteDeadline(time.Now().Add(httpTimeout)) // if this fails, Write fails too

	if _, err := w.Write(event); err != nil {
		return err
	}
	return controller.Flush()
}
