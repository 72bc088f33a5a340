package timeleft

// Series estimates the time left in many jobs that run one after another.
type Series struct {
	left           float64 // by the forecasts of the jobs that have not begun
	expected, took float64 // of those that have ended
}

// Expect adds a job with a forecast of so many seconds.
func (s *Series) Expect(seconds float64) { s.left += seconds }

// Begin starts such a job.
func (s *Series) Begin(expected float64) { s.left = max(0, s.left-expected) }

// End says how long it took.
func (s *Series) End(expected, took float64) { s.expected, s.took = s.expected+expected, s.took+took }

// Later returns the seconds of the jobs that have not begun: their forecast, corrected by
// how far off it has been so far. Jobs that are small beside those count for little.
func (s *Series) Later() float64 {
	const trustedShare = 0.05
	if s.left == 0 {
		return 0
	}
	prior := trustedShare * s.left
	return s.left * (s.took + prior) / (s.expected + prior)
}
