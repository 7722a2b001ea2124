// Sampling error.
#pragma once

// The standard normal deviate of a two-sided 95% interval.
#define Z_95 1.959963984540054

// Shares, from 0 to 1.
struct interval {
	double low, high;
};

// Wilson's 95% interval for a share seen in `samples` samples.
struct interval share_interval(double share, double samples);
