package dashboard

import (
	"cmp"
	"fmt"
	"slices"

	"yomp/internal/kernel"
	"yomp/internal/model"
)

// A node's size, and the grid that nodes stand on, in pixels.
const (
	nodeWidth, nodeHeight = 196, 40
	columnStep, rowStep   = 240, 52
)

// graph draws each Todo to the right of all that it comes after.
type graph struct {
	Nodes         []*node
	Edges         []string // as SVG paths
	Width, Height int
	Partial       bool
}

type node struct {
	*model.Todo
	X, Y, Width, Height int

	column, row int
	cluster     int // of the Todos that are linked with it
}

func (g *goal) layOut(links *kernel.Graph) graph {
	g.markOrphanTodos(links.Todos...)
	drawn, byID := graph{Partial: links.Partial}, map[string]*node{}
	for i, todo := range links.Todos {
		byID[todo.ID] = &node{Todo: todo, cluster: i, Width: nodeWidth, Height: nodeHeight}
		drawn.Nodes = append(drawn.Nodes, byID[todo.ID])
	}
	// No path is longer than there are nodes. That also bounds a cycle, which finished Todos can form.
	for range drawn.Nodes {
		for _, edge := range links.Edges {
			from, to := byID[edge.From], byID[edge.To]
			to.column = min(max(to.column, from.column+1), len(drawn.Nodes))
			from.cluster = min(from.cluster, to.cluster)
			to.cluster = from.cluster
		}
	}
	slices.SortStableFunc(drawn.Nodes, func(a, b *node) int { return cmp.Or(a.cluster-b.cluster, a.column-b.column) })
	top, rows, free := 0, 0, map[int]int{}
	for i, n := range drawn.Nodes {
		if i > 0 && n.cluster != drawn.Nodes[i-1].cluster {
			top = rows
		}
		n.row = max(top, free[n.column])
		if first := slices.IndexFunc(links.Edges, func(e kernel.Edge) bool { return e.To == n.ID }); first >= 0 {
			n.row = max(n.row, byID[links.Edges[first].From].row)
		}
		free[n.column], rows = n.row+1, max(rows, n.row+1)
		n.X, n.Y = n.column*columnStep, n.row*rowStep
		drawn.Width, drawn.Height = max(drawn.Width, n.X+nodeWidth), max(drawn.Height, n.Y+nodeHeight)
	}
	for _, edge := range links.Edges {
		from, to := byID[edge.From], byID[edge.To]
		// A long edge runs level, and turns only in the last gap.
		y1, y2, turn := from.Y+nodeHeight/2, to.Y+nodeHeight/2, to.X-(columnStep-nodeWidth)
		drawn.Edges = append(drawn.Edges, fmt.Sprintf("M%d %dH%dC%d %[2]d %[4]d %[5]d %[6]d %[5]dm-5 -4l5 4l-5 4", from.X+nodeWidth, y1, turn, (turn+to.X)/2, y2, to.X-1))
	}
	return drawn
}
