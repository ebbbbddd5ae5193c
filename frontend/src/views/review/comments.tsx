/** A reviewer's comments on lines. They are kept in the browser until Request changes sends them. */
import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { LineCommentOutput as LineComment } from "@/protocol/generated";
import { stored, useStored } from "@/state/stored";
import { type DiffLine, LineNotesContext } from "@/text/Diff";
import { Badge } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { TextArea } from "@/ui/Field";

export const MAX_COMMENT_CHARS = 2000;
const NONE: LineComment[] = [];

export function useComments(digest: string) {
  const kept = stored(`comments:${digest}`, NONE);
  return [useStored(kept), (comments: LineComment[]) => kept.set(comments.length ? comments : NONE)] as const;
}

type Place = Omit<LineComment, "text">;

const keyOf = ({ digest, path, line }: Place) => `${digest}:${path}:${line}`;

interface Props {
  digest: string;
  /** The version that the diff's removed lines are from. */
  against: string | null;
  children: ReactNode;
}

/** Let the lines of the diffs inside be commented on. */
export function Commentable({ digest, against, children }: Props) {
  const [comments, setComments] = useComments(digest);
  const [open, setOpen] = useState<string[]>([]);
  const placeOf = ({ path, line, removed }: DiffLine): Place => ({
    digest: removed ? against : null,
    path,
    line,
  });

  function below(line: DiffLine) {
    const place = placeOf(line);
    const key = keyOf(place);
    const comment = comments.find((each) => keyOf(each) === key);
    const others = comments.filter((each) => each !== comment);
    const close = () => setOpen(open.filter((each) => each !== key));
    if (open.includes(key)) {
      const save = (text: string) => {
        setComments([...others, { ...place, text }]);
        close();
      };
      return <Editor initial={comment?.text ?? ""} onSave={save} onCancel={close} />;
    }
    return (
      comment && (
        <div className="flex items-start gap-2 border-y bg-sunken py-2 pr-2 pl-3 font-sans text-sm">
          <p className="min-w-0 flex-1 py-1 wrap-anywhere whitespace-pre-wrap">
            <Badge tone="warning">Not sent yet</Badge> {comment.text}
          </p>
          <IconButton small icon={Pencil} label="Edit the comment" onClick={() => setOpen([...open, key])} />
          <IconButton small icon={Trash2} label="Delete the comment" onClick={() => setComments(others)} />
        </div>
      )
    );
  }
  const onPick = (line: DiffLine) => setOpen([...open, keyOf(placeOf(line))]);
  return <LineNotesContext value={{ below, onPick }}>{children}</LineNotesContext>;
}

function Editor({
  initial,
  onSave,
  onCancel,
}: {
  initial: string;
  onSave(text: string): void;
  onCancel(): void;
}) {
  const [text, setText] = useState(initial);
  return (
    <div className="space-y-2 border-y bg-sunken p-3 font-sans text-sm">
      <TextArea
        autoFocus
        aria-label="Comment"
        placeholder="What should change here?"
        maxLength={MAX_COMMENT_CHARS}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <div className="flex justify-end gap-2">
        <Button small onClick={onCancel}>
          Cancel
        </Button>
        <Button small variant="primary" disabled={!text.trim()} onClick={() => onSave(text.trim())}>
          {initial ? "Save the comment" : "Add the comment"}
        </Button>
      </div>
    </div>
  );
}

export function CommentList({
  comments,
  onRemove,
}: {
  comments: LineComment[];
  onRemove?(comment: LineComment): void;
}) {
  return (
    <ul className="space-y-2 empty:hidden">
      {comments.map((comment) => (
        <li key={keyOf(comment) + comment.text} className="flex gap-2 border-l-2 pl-3">
          <div className="min-w-0 flex-1 wrap-anywhere">
            <p className="font-mono text-xs text-muted">
              {comment.path}, {comment.digest ? "removed line" : "line"} {comment.line}
            </p>
            <p className="whitespace-pre-wrap">{comment.text}</p>
          </div>
          {onRemove && (
            <IconButton
              small
              icon={Trash2}
              label="Leave this comment out"
              onClick={() => onRemove(comment)}
            />
          )}
        </li>
      ))}
    </ul>
  );
}
