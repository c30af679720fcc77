package orders

import (
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"unicode/utf8"

	"syncer/shardkit"
)

var (
	errBadRequest = errors.New("ids must be whole numbers, and an order needs user_id, seller_id, an amount such as \"9.90\" and an address of up to 120 characters")
	amountForm    = regexp.MustCompile(`^\d{1,10}\.\d\d$`)
)

// Handler serves the service as JSON. It asks nobody who they are.
func (s *Service) Handler(log *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /orders", reply(log, func(r *http.Request, _ []int64) (Order, error) {
		var o Order
		if json.NewDecoder(r.Body).Decode(&o) != nil || !amountForm.MatchString(o.Amount) || utf8.RuneCountInString(o.Address) > 120 {
			return o, errBadRequest
		}
		return s.Place(r.Context(), o)
	}))
	mux.Handle("GET /orders/{id}", reply(log, func(r *http.Request, n []int64) (Order, error) { return s.Get(r.Context(), n[0]) }, "id"))
	mux.Handle("POST /users/{user}/orders/{id}/pay", reply(log, func(r *http.Request, n []int64) (Order, error) {
		return s.Pay(r.Context(), n[0], n[1])
	}, "user", "id"))
	mux.Handle("GET /users/{user}/orders", reply(log, func(r *http.Request, n []int64) ([]Order, error) { return s.OfUser(r.Context(), n[0]) }, "user"))
	mux.Handle("GET /sellers/{seller}/sales", reply(log, func(r *http.Request, n []int64) (Sales, error) { return s.SalesOf(r.Context(), n[0]) }, "seller"))
	mux.Handle("GET /sellers/{seller}/orders", reply(log, func(r *http.Request, n []int64) (page Page, err error) {
		before := int64(math.MaxInt64)
		if text := r.URL.Query().Get("before"); text != "" {
			if before, err = strconv.ParseInt(text, 10, 64); err != nil {
				return page, errBadRequest
			}
		}
		return s.OfSeller(r.Context(), n[0], before)
	}, "seller"))
	return http.MaxBytesHandler(mux, 4<<10)
}

// reply gives answer the numbers in the named parts of the path.
func reply[T any](log *slog.Logger, answer func(*http.Request, []int64) (T, error), names ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		numbers := make([]int64, len(names))
		for i, name := range names {
			var err error
			if numbers[i], err = strconv.ParseInt(r.PathValue(name), 10, 64); err != nil {
				http.Error(w, errBadRequest.Error(), http.StatusBadRequest)
				return
			}
		}
		switch result, err := answer(r, numbers); {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(result) // It fails only if the client has gone.
		case errors.Is(err, errBadRequest):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case errors.Is(err, sql.ErrNoRows):
			http.Error(w, "there is none", http.StatusNotFound)
		case errors.Is(err, shardkit.ErrUnknownOutcome):
			log.Error("a commit was not acknowledged", "path", r.URL.Path, "error", err)
			http.Error(w, "this may have been done; look before trying again", http.StatusGatewayTimeout)
		default:
			log.Error("a request has failed", "path", r.URL.Path, "error", err)
			http.Error(w, "nothing was done; try again", http.StatusServiceUnavailable)
		}
	}
}
