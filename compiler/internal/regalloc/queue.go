package regalloc

// A queue is a heap of pieces that gives the longest first, and among equals
// the earliest made. An entry holds the length, then the complement of the index.
type queue []uint64

func (q *queue) push(id int32, length pos) {
	entry := uint64(length)<<32 | uint64(^uint32(id))
	heap := append(*q, entry)
	i := len(heap) - 1
	for ; i > 0 && heap[(i-1)/2] < entry; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i], *q = entry, heap
}

func (q *queue) pop() int32 {
	heap, n := *q, len(*q)-1
	top, last, i := heap[0], heap[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= last {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i], *q = last, heap[:n]
	return int32(^uint32(top))
}
