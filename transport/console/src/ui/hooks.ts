import { useEffect, useRef, useState } from "preact/hooks";

/** Loads again when `inputs` change, and keeps the last data meanwhile. A late answer never replaces a newer one. */
export function useLoad<T>(load: () => Promise<T> | undefined, inputs: unknown[]) {
  const [round, setRound] = useState(0);
  const asked = [...inputs, round];
  const [state, setState] = useState<{ data?: T; error?: unknown; asked?: unknown[] }>({});
  useEffect(() => {
    let wanted = true;
    Promise.resolve(load()).then(
      (data) => wanted && setState({ data, asked }),
      (error: unknown) => wanted && setState({ error, asked }),
    );
    return () => (wanted = false);
  }, asked);
  const fresh = asked.every((input, i) => state.asked && Object.is(input, state.asked[i]));
  return { data: state.data, error: state.error, fresh, reload: () => setRound((last) => last + 1) };
}

export type Loaded<T> = ReturnType<typeof useLoad<T>>;

/** Loads again a while after each answer, unless the tab is hidden. */
export function usePolling({ fresh, reload }: Pick<Loaded<unknown>, "fresh" | "reload">, pause = 2000) {
  useEffect(() => {
    if (!fresh) return;
    const timer = setInterval(() => document.hidden || reload(), pause);
    return () => clearInterval(timer);
  }, [fresh]);
}

const typingPause = 300;

/** Debounces a value: the result catches up once typing pauses. */
export function useDebounced<T>(value: T) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), typingPause);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** Runs one action at a time, and keeps its error for the caller to show. */
export function useAction() {
  const running = useRef(false);
  const [state, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  const run = (action: () => unknown) => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    void (async () => {
      try {
        await action();
        setState({});
      } catch (error) {
        setState({ error });
      }
      running.current = false;
    })();
  };
  return { ...state, run };
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Keelson`;
  }, [title]);
}

/** A counter that rises at most once a second, to throttle the reloading of something that changes more often. */
export function useThrottledCounter(): [count: number, nudge: () => void] {
  const [count, setCount] = useState(0);
  const timer = useRef<number>();
  useEffect(() => () => clearTimeout(timer.current), []);
  const nudge = () => {
    timer.current ??= setTimeout(() => {
      timer.current = undefined;
      setCount((last) => last + 1);
    }, 1000);
  };
  return [count, nudge];
}
