package node

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"time"

	"syncer/internal/config"
)

// hookTimeLimit is how long one call of a hook may take.
const hookTimeLimit = 10 * time.Second

// Notice says which store takes a pipeline's writes. Of two, that with the higher Switch is the later.
type Notice struct {
	Pipeline string `json:"pipeline"`
	WritesTo string `json:"writes_to"`
	Switch   uint64 `json:"switch"`
}

// A redirect would turn the POST into a GET that succeeds and tells nothing.
var hookClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// callHook gives a hook the notice once. Its error has neither the URL nor the arguments.
func callHook(ctx context.Context, h config.Hook, notice Notice) error {
	ctx, cancel := context.WithTimeout(ctx, hookTimeLimit)
	defer cancel()
	body, err := json.Marshal(notice)
	if err != nil {
		return err
	}
	if h.URL != "" {
		err = postHook(ctx, h.URL, body)
		if quoting, ok := errors.AsType[*url.Error](err); ok {
			return quoting.Err
		}
		return err
	}
	cmd := exec.CommandContext(ctx, h.Command[0], h.Command[1:]...)
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(body), time.Second
	cmd.Env = append(os.Environ(), "SYNCER_PIPELINE="+notice.Pipeline, "SYNCER_WRITES_TO="+notice.WritesTo, fmt.Sprint("SYNCER_SWITCH=", notice.Switch))
	return cmd.Run()
}

func postHook(ctx context.Context, to string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := hookClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answers %d", response.StatusCode)
	}
	return nil
}
