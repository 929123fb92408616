package enginebench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// peakMemory returns a process's peak resident size, or 0 where the system does not report it. It
// avoids getrusage, whose figure starts at the parent's.
func peakMemory(pid int) (int64, error) {
	if runtime.GOOS != "linux" {
		return 0, nil
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	if _, err := fmt.Sscan(line, &kibibytes); err != nil {
		return 0, fmt.Errorf("cannot read the memory of process %d: %w", pid, err)
	}
	return kibibytes << 10, nil
}

// notePluginMemory must be called before each close, which ends the plugin's process.
func (t *benchRun) notePluginMemory() error {
	if t.pluginPID == 0 {
		return nil
	}
	peak, err := peakMemory(t.pluginPID)
	t.result.PluginMemory = max(t.result.PluginMemory, peak)
	return err
}

func (t *benchRun) measureDisk() error {
	if t.job.Engine.URL != "" {
		return nil // The files are the database server's.
	}
	t.result.Disk = new(int64)
	return filepath.WalkDir(t.engineDir(), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			*t.result.Disk += info.Size()
		}
		return err
	})
}
