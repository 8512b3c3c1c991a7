// A video and its shot timeline. Stored keyframes stand in when the browser cannot play the file.

import { url } from "../api.js";
import { fill, h, set } from "../dom.js";
import { clock, nameOf } from "../format.js";
import { go, href } from "../router.js";
import { icon } from "../icons.js";
import { iconButton } from "./blocks.js";
import { middle, thumbnailUrl } from "./cards.js";

// A narrower shot has no room for a picture, and a long video would ask for thousands.
const PICTURED_SHARE = 0.02;
// A seek lands a little off its mark, which must not count as the shot before.
const NUDGE_SECONDS = 0.05;

export class Player {
  #time = 0;
  #lit = [];
  #keyframe = null;

  constructor(video, shots, signal) {
    this.video = video;
    this.shots = shots.length ? shots : [{ start: 0, end: video.duration }];
    this.media = h("video", {
      controls: true,
      playsinline: true,
      preload: "metadata",
      "aria-label": nameOf(video),
      src: url("/video/file", { id: video.id }),
      onerror: () => this.#useKeyframes(),
      // A browser that knows only the sound's codec plays that, and reports no error.
      onloadedmetadata: () => this.media.videoWidth || this.#useKeyframes(),
      ontimeupdate: () => this.#keyframe || this.#show(this.media.currentTime),
    });
    this.screen = h("div.screen", this.media);
    this.spans = h("div.spans");
    this.place = h("span.place");
    const oninput = ({ target }) => this.#moveTo(target.valueAsNumber);
    this.slider = h("input", {
      type: "range",
      max: video.duration,
      step: "any",
      "aria-label": "Shot timeline",
      oninput,
    });
    this.timeline = h(
      "div.timeline",
      h(
        "div.shots",
        this.shots.map((shot) => this.#shot(shot)),
      ),
      this.spans,
      this.slider,
    );
    const controls = h(
      "div.controls",
      iconButton("previous", "Previous shot", () => this.stepShot(-1)),
      iconButton("next", "Next shot", () => this.stepShot(1)),
      this.place,
      h("button.quiet", { onclick: () => this.findSimilar() }, icon("search"), "More like this shot"),
    );
    this.node = h("section.player", { "aria-label": "Player" }, this.screen, this.timeline, controls);
    signal.addEventListener("abort", () => this.#unload());
    this.#show(0);
  }

  seek(seconds) {
    this.#moveTo(Math.min(seconds && seconds + NUDGE_SECONDS, this.video.duration));
  }

  /** `spans` are pairs of seconds. Unless it is playing, the picture goes to the first that is given. */
  light(spans) {
    this.#lit = spans.toSorted(([one], [other]) => one - other);
    const ends = [0, ...this.#lit.map(([, end]) => end)];
    const between = ends.map((end, n) => [end, this.#lit[n]?.[0] ?? this.video.duration]);
    const draw = (selector, pairs) => pairs.map(([start, end]) => end > start && h(selector, this.#placed(start, end)));
    fill(this.spans, spans.length > 0 && [draw("span.unlit", between), draw("span.lit", spans)]);
    if (spans.length && this.media.paused) this.seek(spans[0][0]);
  }

  nextSpan() {
    const [start] = this.#lit.find(([start]) => start > this.#time) ?? this.#lit[0] ?? [this.#time];
    this.seek(start);
  }

  stepShot(direction) {
    const shot = this.shots[this.#shotNumber() + direction];
    if (shot) this.seek(shot.start);
  }

  toggle() {
    if (this.#keyframe) return;
    // A pause cuts a pending play short, and a file that cannot be played has its own event.
    if (this.media.paused) this.media.play().catch(() => {});
    else this.media.pause();
  }

  findSimilar() {
    go(href("search", { video: this.video.id, ...this.shots[this.#shotNumber()] }));
  }

  #moveTo(time) {
    if (!this.#keyframe) this.media.currentTime = time;
    this.#show(time);
  }

  #shotNumber() {
    return Math.max(
      0,
      this.shots.findLastIndex((shot) => shot.start <= this.#time),
    );
  }

  #placed(start, end) {
    return { "--from": start / this.video.duration, "--share": (end - start) / this.video.duration };
  }

  #shot(shot) {
    const place = this.#placed(shot.start, shot.end);
    const picture = place["--share"] >= PICTURED_SHARE ? `url("${this.#keyframeUrl(shot)}")` : "none";
    const node = h("span", place);
    node.style.backgroundImage = picture;
    return node;
  }

  #keyframeUrl(shot) {
    return thumbnailUrl(this.video.id, middle(shot));
  }

  #show(time) {
    this.#time = this.slider.value = time;
    const shot = `shot ${this.#shotNumber() + 1} of ${this.shots.length}`;
    set(this.slider, { "aria-valuetext": `${clock(time)}, ${shot}` });
    set(this.timeline, { "--at": time / this.video.duration });
    fill(this.place, h("span", `${clock(time)} / ${clock(this.video.duration)} · `), shot);
    if (this.#keyframe)
      set(this.#keyframe, { src: this.#keyframeUrl(this.shots[this.#shotNumber()]), alt: `Keyframe of ${shot}` });
  }

  #useKeyframes() {
    this.#keyframe = h("img");
    this.#unload();
    fill(this.screen, this.#keyframe, h("p", "The file does not play here: keyframes stand in."));
    this.#show(this.#time);
  }

  // Otherwise its download keeps one of the few connections that a browser opens to a server.
  #unload() {
    this.media.removeAttribute("src");
    this.media.load();
  }
}
