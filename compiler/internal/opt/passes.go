package opt

// A pass rewrites one function and reports whether it changed anything.
type pass struct {
	name       string
	run        func(*function) bool
	required   bool // the back end depends on it, so bisection never skips it
	keepsEdges bool // dominators and loops stay valid
	loops      bool // it has nothing to do in a function without loops
}

var (
	splitPass      = &pass{name: "split", run: splitSlots, keepsEdges: true}
	promotePass    = &pass{name: "promote", run: promoteSlots, keepsEdges: true}
	hintsPass      = &pass{name: "hints", run: lowerHints, keepsEdges: true, required: true}
	combinePass    = &pass{name: "combine", run: combineInstrs, keepsEdges: true}
	phisPass       = &pass{name: "phis", run: mergePhis, keepsEdges: true}
	gvnPass        = &pass{name: "gvn", run: numberValues, keepsEdges: true}
	dsePass        = &pass{name: "dse", run: removeDeadStores, keepsEdges: true}
	dcePass        = &pass{name: "dce", run: removeDeadCode, keepsEdges: true}
	cfgPass        = &pass{name: "cfg", run: simplifyCFG}
	threadPass     = &pass{name: "thread", run: threadJumps}
	selectsPass    = &pass{name: "selects", run: formSelects}
	inlinePass     = &pass{name: "inline", run: inlineCalls}
	attributesPass = &pass{name: "attributes", run: inferAttrs, keepsEdges: true}
	rotatePass     = &pass{name: "rotate", run: rotateLoops, loops: true}
	unrollPass     = &pass{name: "unroll", run: unrollLoops, loops: true}
	licmPass       = &pass{name: "licm", run: hoistInvariants, loops: true}
	widenPass      = &pass{name: "widen", run: widenInductions, loops: true}
	vectorizePass  = &pass{name: "vectorize", run: vectorizeLoops, loops: true}
	strengthPass   = &pass{name: "strength", run: reduceStrength, loops: true}
	unassumePass   = &pass{name: "unassume", run: dropAssumptions, keepsEdges: true, required: true}
	dividePass     = &pass{name: "divide", run: expandDivisions, keepsEdges: true}
	branchesPass   = &pass{name: "branches", run: formBranches}
)

// A stage is a run of passes.
type stage struct {
	leading []*pass // if there are any, the rest runs only if one of these changes something
	passes  []*pass
	// reshaping follow the passes. What they change gives those new work, so the two repeat in turn.
	reshaping []*pass
}

// maxRounds bounds the repeats of a stage.
const maxRounds = 4

var (
	scalar    = []*pass{phisPass, gvnPass, combinePass, dcePass}
	reshaping = []*pass{splitPass, promotePass, cfgPass, selectsPass, threadPass}

	// The early passes run on callees before their callers, and leave code that is fit to inline.
	early = []stage{
		{passes: []*pass{splitPass, promotePass, hintsPass, combinePass, cfgPass, inlinePass}},
		{passes: scalar, reshaping: reshaping},
		{leading: []*pass{inlinePass}, passes: scalar, reshaping: reshaping}, // calls that have become direct
		{leading: []*pass{dsePass}, passes: []*pass{dcePass}},
		{passes: []*pass{attributesPass}},
	}

	// The late passes shape loops and branches for the target.
	late = []stage{
		{leading: []*pass{rotatePass, cfgPass, licmPass}, passes: scalar, reshaping: reshaping},
		{leading: []*pass{unrollPass}, passes: scalar, reshaping: reshaping},
		{leading: []*pass{unassumePass}, passes: []*pass{dcePass}},
		{leading: []*pass{licmPass, widenPass}, passes: []*pass{combinePass, phisPass, gvnPass, dcePass}},
		{leading: []*pass{vectorizePass}, passes: []*pass{combinePass, gvnPass, dcePass}},
		{leading: []*pass{strengthPass, dividePass}, passes: scalar},
		{leading: []*pass{cfgPass, unassumePass}, passes: []*pass{dcePass}},
		{passes: []*pass{branchesPass}},
	}
)
