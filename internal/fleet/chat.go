package fleet

import (
	"time"

	"yomp/internal/chat"
)

// speak starts a speaker on each Conversation that is due and has none here.
func (p *Project) speak(due []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range due {
		if p.speaking[id] {
			continue
		}
		p.speaking[id] = true
		p.fleet.working.Go(func() {
			world, err := p.World(nil)
			if world.Host = p.fleet.Host; err == nil {
				err = chat.Speak(p.fleet.ctx, world, id)
			}
			if err != nil {
				p.log("conversation "+id, err.Error())
				time.Sleep(time.Second) // so that no failure can spin
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.speaking, id)
		})
	}
}
