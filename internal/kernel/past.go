package kernel

// History lists the latest Turns before one, or before none, oldest first.
func (b *Board) History(before string, limit int) (History, error) {
	return b.history(historyInput{Before: before, page: page{new(int64(limit))}})
}
