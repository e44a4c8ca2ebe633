package learner

// The default learner's constants, chosen on validation splits of the training sets.
var (
	baseRate       = 0.5
	margin         = 2.0
	firstSquares   = 0.003
	biasValue      = 0.1
	leastGradient  = 0.01
	userValue      = 1.0
	denseValue     = 1.0
	denseSquares   = 1.0
	numberValue    = 0.5
	maxRehearsals  = 4.0
	minRehearsals  = 1.0
	warmUp         = 0.0
	priorWeight    = 1.0
	multiRate      = 1.0
	multiMargin    = 0.0
	evidenceFactor = 2.0
)
