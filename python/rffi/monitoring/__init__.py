"""What a monitor needs beside a model: the survey, thinning, and the ways out for alerts."""
