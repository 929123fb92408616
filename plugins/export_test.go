package plugins

import (
	"time"

	"github.com/keelson-config/keelson/core"
)

// SetTimeout lets a test shorten the time-out once the plugin has started.
func SetTimeout(opened core.Engine, timeout time.Duration) { opened.(*engine).timeout = timeout }
