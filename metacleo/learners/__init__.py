"""One small definition per learner."""
