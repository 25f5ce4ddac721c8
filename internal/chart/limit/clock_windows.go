package limit

import "time"

// threadTime stands still, since Go has no call for a thread's time here. Steps alone bound a render.
func threadTime() time.Duration { return 0 }
