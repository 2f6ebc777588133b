package devapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	maxConnections = 128
	pingTimeout    = 5 * time.Second
)

// errStranger reports a reply from something other than the announced server.
var errStranger = errors.New("something else answers at the dev server's address")

// Client implements the store, the queue and the dead letters through a dev
// server, and follows that server when it restarts. It is safe for concurrent use.
type Client struct {
	dataDir string
	server  atomic.Pointer[announcement]
	// A bare Transport uses no proxy and follows no redirect, so the token stays on loopback.
	transport *http.Transport
}

// Dial connects to the dev server of dataDir, or returns [ErrNotRunning].
func Dial(dataDir string) (*Client, error) {
	server, err := readAnnouncement(dataDir)
	if err != nil {
		return nil, err
	}
	c := &Client{dataDir: dataDir, transport: &http.Transport{
		MaxConnsPerHost: maxConnections, MaxIdleConnsPerHost: maxConnections, IdleConnTimeout: time.Minute, DisableCompression: true,
	}}
	c.server.Store(server)
	ctx, cancel := context.WithTimeoutCause(context.Background(), pingTimeout,
		fmt.Errorf("belfry dev at %s gave no answer in %v; is it suspended?", server.Addr, pingTimeout))
	defer cancel()
	if err := c.call(ctx, pathPing, nothing{}, &nothing{}); err != nil {
		c.Close()
		if ctx.Err() == nil {
			err = notRunning(dataDir) // Whatever took the port need not even speak HTTP.
		}
		return nil, err
	}
	return c, nil
}

// Close drops idle connections. The client stays usable.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

func (c *Client) call(ctx context.Context, path string, in, out any) error {
	request, err := encoding.Marshal(in)
	if err != nil {
		return err
	}
	status, body, err := c.post(ctx, c.server.Load(), path, request)
	if err != nil && ctx.Err() == nil {
		// The server may have restarted. Every call is safe to repeat.
		server, unreadable := readAnnouncement(c.dataDir)
		if unreadable != nil {
			return unreadable
		}
		c.server.Store(server)
		status, body, err = c.post(ctx, server, path, request)
	}
	if err != nil {
		return c.explain(ctx, err)
	}
	if status == http.StatusOK {
		return replyDecoding.Unmarshal(body, out)
	}
	f := new(failure)
	if err := replyDecoding.Unmarshal(body, f); err != nil {
		return err
	}
	return f
}

func (c *Client) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" || errors.Is(err, errStranger) {
		return notRunning(c.dataDir)
	}
	return fmt.Errorf("call belfry dev at %s: %w", c.server.Load().Addr, err)
}

func (c *Client) post(ctx context.Context, server *announcement, path string, request []byte) (status int, body []byte, err error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+server.Addr+path, bytes.NewReader(request))
	if err != nil {
		return 0, nil, err
	}
	// An empty Idempotency-Key is not sent, but lets the transport get past connections that died idle.
	r.Header = http.Header{"Authorization": {"Bearer " + server.Token}, "Content-Type": {contentType}, "Idempotency-Key": nil}
	response, err := c.transport.RoundTrip(r)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Type") != contentType {
		return 0, nil, errStranger
	}
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}
