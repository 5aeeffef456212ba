package cluster

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"
)

func TestRunWorkerRejectsInvalidAddress(t *testing.T) {
	// The addresses use the port of the test's own listener, so that a worker that accepts one dials no other process.
	listener := openLoopbackListener(t, 1, time.Minute)
	_, port, err := net.SplitHostPort(listener.Address())
	if err != nil {
		t.Fatal(err)
	}

	testCases := []struct{ name, address string }{
		{name: "empty", address: ""},
		{name: "only a port", address: port},
		{name: "empty host", address: ":" + port},
		{name: "only a host", address: "127.0.0.1"},
		{name: "empty port", address: "127.0.0.1:"},
		{name: "port zero", address: "127.0.0.1:0"},
		{name: "port out of range", address: "127.0.0.1:74000"},
		{name: "non-numeric port", address: "127.0.0.1:port"},
		{name: "URL", address: "http://127.0.0.1:" + port},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			const expectedText = "specify the run's host and port"
			_, err := RunWorker(t.Context(), WorkerConfig{OrchestratorAddress: testCase.address, ConnectTimeout: time.Second})
			if !errors.Is(err, ErrJoinRejected) || !strings.Contains(err.Error(), expectedText) {
				t.Errorf("RunWorker(%q) returned %v, expected ErrJoinRejected with %q", testCase.address, err, expectedText)
			}
		})
	}
}

func TestRunWorkerReportsCancellationInsteadOfTimeout(t *testing.T) {
	listener := openLoopbackListener(t, 1, time.Minute)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	_, err := RunWorker(ctx, WorkerConfig{OrchestratorAddress: listener.Address(), ConnectTimeout: time.Hour})
	if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "within") {
		t.Errorf("RunWorker returned %v, expected context.Canceled without the text of a timeout", err)
	}
}

func TestRunWorkerDoesNotReportConnectionResetAsRejection(t *testing.T) {
	listener := openLoopbackListener(t, 1, time.Minute)
	go func() {
		conn, err := listener.socket.Accept()
		if err != nil {
			return
		}
		// Closing a socket that has unread data resets the connection, as the termination of the orchestrator does.
		_, _ = conn.Read(make([]byte, 1))
		conn.Close()
	}()

	_, err := RunWorker(t.Context(), WorkerConfig{OrchestratorAddress: listener.Address(), ConnectTimeout: time.Minute})
	if err == nil || errors.Is(err, ErrJoinRejected) {
		t.Errorf("RunWorker returned %v, expected an error other than ErrJoinRejected", err)
	}
}
