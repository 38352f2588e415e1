"""Every number of the model that is set by hand, beside the traits' own `rffi.features.priors`."""

# The comparison.
OWN_FREEDOM = 30.0  # of Student's t; real frames stray a little more often than Gaussian ones
OTHER_FREEDOM = 4.0  # the same for jumps and other radios, of which few have been seen
LAPSE_CHANCE = 0.001  # that a trait reads like any make's, so that none condemns a radio alone
NEW_MODE_CHANCE = 0.04  # that a radio sends in a mode that was not enrolled
FAR_MODE_CHANCE = 0.15  # that a trait of that mode is like another make's; one real image is
MOVED_CHANCE = 0.1  # that it stands elsewhere, so that a place refuses nobody by default
EVEN_CHANCE = 0.5  # where nothing is known: that an impostor tries, or that two makes differ
COPY_CHANCE = 0.2  # that an imitator goes beyond tuning, which takes a software radio
OCCASION_S = 1800.0  # after which a radio has drifted as on another day; a crystal warms in this
AT_ONCE = 0.02  # the share of that drift within a moment; real modes' crystals differ by 0.05 ppm
JUMP_AT_ONCE = 0.001  # the same for the chance of a jump, which takes a calibration or a restart
STRAY_DEVIATIONS = 3.0  # beyond which a frame pulls no harder on the frames pooled with it

# Learning.
PRIOR_WEIGHT = 4.0  # a prior counts as so many frames or radios, and yields to a small fleet
MOST_VOTES = 30.0  # frames of one radio that count for the fleet, which a chatty one must not lead
SURPRISE = 2.0  # times what chance gives, from which a radio's jitter is its own or a radio is odd
LEAST_FRAMES = 3  # of a capture, a mode or an accusation; two can agree by chance
LEAST_MODE_SHARE = 0.02  # of a radio's frames; real collisions and strays are rarer
MODE_DEVIATIONS = 6.0  # between two modes; cutting a Gaussian in two gives 2.7, a slow ramp 3.5
MAKE_DEVIATIONS = 4.0  # between two makes; a cut too many costs less here

# Verdicts.
LEAST_TELLING_NATS = 0.7  # one bit; frames that could say less are `undecided`
NAMING_ODDS = 20.0  # for each enrolled radio and each frame, that it takes to name the sender
OTHER_HARDWARE_ODDS = 60.0  # on which frames to be enrolled are refused as another radio's
GROUPING_ODDS = 10.0  # the least on which sets are joined or parted; many sets take more

# The tracker.
RECEIVER_AS_LAST = 0.85  # the chance that the receiver's crystal is where it last was,
RECEIVER_AS_ENROLLED = 0.08  # or where it was at enrolment,
RECEIVER_ELSEWHERE = 0.065  # or elsewhere; otherwise the crystals share no offset
RECEIVER_PPM = 3.0  # the scale of that; a USRP's is within 2.5 ppm, and the tails hold cheaper ones
FALSE_WITNESS_CHANCE = 0.15  # that an address on the air is no enrolled radio's
WITNESS_FRAMES = 4  # of each address; more would lag behind a warming receiver
WITNESS_S = 120.0  # after which a frame no longer says where the receiver's crystal is
FASTEST_DRIFT_PPM_PER_S = 0.002  # of a radio's own crystal; an impostor can steer it no faster

# The sequential test.
WITNESSES = 16  # of the owner's latest frames, which show how it varies just now
FRAMES_POOLED = 8  # of a sender's latest; the errors that they share leave more with little to add
OWNER_FRAMES_PER_SUSPECT = 24  # a thinner share of suspects is taken for the owner's strays
SELECTION_SHARE = 0.5  # of one frame's variance, that picking one frame in e puts into their mean
MOST_WITNESS_ODDS = 20.0  # that the owner's frames add, since they may all be of another mode
