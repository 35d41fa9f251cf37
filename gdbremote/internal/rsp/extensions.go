package rsp

// Extensions that dbg's stub offers to dbg's client. docs/remote.md has their syntax.
const (
	// Extensions is the qSupported feature by which each side announces them.
	Extensions = "dbg-extensions+"

	// StepOver is a vCont action that goes with another for the same thread.
	StepOver = 'o'

	QueryThreads   = "qDbgThreads"
	QueryRegisters = "qDbgRegisters"
	Save           = "QDbgSave"
	Restore        = "QDbgRestore"
	Discard        = "QDbgDiscard"
	QueueSignal    = "QDbgSignal"

	// Live prefixes a memory packet that may be sent at any time, and its reply.
	Live = 'L'
)
