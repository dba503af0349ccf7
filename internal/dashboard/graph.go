package dashboard

import (
	"cmp"
	"fmt"
	"slices"

	"yomp/internal/kernel"
)

// A node's size, and the grid that nodes stand on, in pixels.
const (
	nodeWidth, nodeHeight = 196, 40
	columnStep, rowStep   = 240, 52
)

// graph draws each node to the right of all that it comes after.
type graph struct {
	Nodes         []*node
	Edges         []*edge
	Width, Height int
	Partial       bool
}

type node struct {
	ID, Title, Status, URL string
	X, Y, Width, Height    int

	column, row int
	cluster     int // of the nodes that are linked with it
}

type edge struct {
	kernel.Edge
	Relation string
	Back     bool   // its arrow points at the earlier node
	Path     string // in SVG
}

func (g *goal) layOut(links *kernel.Graph) graph {
	g.markOrphanTodos(links.Todos...)
	drawn := graph{Partial: links.Partial}
	for _, todo := range links.Todos {
		drawn.Nodes = append(drawn.Nodes, &node{ID: todo.ID, Title: todo.Title, Status: string(todo.Status), URL: g.URL + "/todos/" + todo.ID})
	}
	for _, link := range links.Edges {
		drawn.Edges = append(drawn.Edges, &edge{Edge: link})
	}
	return drawn.laidOut()
}

func (g graph) laidOut() graph {
	byID := map[string]*node{}
	for i, n := range g.Nodes {
		byID[n.ID], n.cluster, n.Width, n.Height = n, i, nodeWidth, nodeHeight
	}
	// No path is longer than there are nodes. That also bounds a cycle, which finished Todos and records can form.
	for range g.Nodes {
		for _, e := range g.Edges {
			from, to := byID[e.From], byID[e.To]
			to.column = min(max(to.column, from.column+1), len(g.Nodes))
			from.cluster = min(from.cluster, to.cluster)
			to.cluster = from.cluster
		}
	}
	slices.SortStableFunc(g.Nodes, func(a, b *node) int { return cmp.Or(a.cluster-b.cluster, a.column-b.column) })
	top, rows, free := 0, 0, map[int]int{}
	for i, n := range g.Nodes {
		if i > 0 && n.cluster != g.Nodes[i-1].cluster {
			top = rows
		}
		n.row = max(top, free[n.column])
		if first := slices.IndexFunc(g.Edges, func(e *edge) bool { return e.To == n.ID }); first >= 0 {
			n.row = max(n.row, byID[g.Edges[first].From].row)
		}
		free[n.column], rows = n.row+1, max(rows, n.row+1)
		n.X, n.Y = n.column*columnStep, n.row*rowStep
		g.Width, g.Height = max(g.Width, n.X+nodeWidth), max(g.Height, n.Y+nodeHeight)
	}
	for _, e := range g.Edges {
		from, to := byID[e.From], byID[e.To]
		// A long edge runs level, and turns only in the last gap.
		x1, y1, y2, turn := from.X+nodeWidth, from.Y+nodeHeight/2, to.Y+nodeHeight/2, to.X-(columnStep-nodeWidth)
		arrow := "m-5 -4l5 4l-5 4"
		if e.Back {
			arrow = fmt.Sprintf("M%d %dm6 -4l-5 4l5 4", x1, y1)
		}
		e.Path = fmt.Sprintf("M%d %dH%dC%d %[2]d %[4]d %[5]d %[6]d %[5]d", x1, y1, turn, (turn+to.X)/2, y2, to.X-1) + arrow
	}
	return g
}
