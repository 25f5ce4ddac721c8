package connect

import (
	"context"
	"net"
	"time"

	"github.com/eks-slipway/slipway/internal/lock"
)

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// fencedDial returns connections that send nothing once the lock has lapsed. Asking any earlier
// would let out the requests that were queued when the process was suspended.
func fencedDial(dial dialer, fence *lock.Fence) dialer {
	if dial == nil {
		dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := fence.Err(); err != nil {
			return nil, err
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return fencedConn{conn, fence}, nil
	}
}

type fencedConn struct {
	net.Conn
	fence *lock.Fence
}

func (c fencedConn) Write(data []byte) (int, error) {
	if err := c.fence.Err(); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}
