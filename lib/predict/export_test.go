package predict

import "testing"

// MeasureOnce makes Calibrate stop after one round, for the rest of a test.
func MeasureOnce(t *testing.T) {
	usual := measuring
	measuring = 0
	t.Cleanup(func() { measuring = usual })
}
